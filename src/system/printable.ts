/** Names, Google's texts and a job's output come from others, so they reach a terminal only as text. */

/** Control characters, and those that break a line or reorder it. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

export const printableLine = (text: string): string =>
    text.replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const printable = (text: string): string => text.split("\n").map(printableLine).join("\n");
