/** A time as the service prints it: in UTC, with no fraction for a whole second. */
export const timestamp = (ms: number): string => new Date(ms).toISOString().replace(".000Z", "Z");

/** The service's own stamps have nanoseconds, which a reader that goes through `Date` loses. */
export const preciseTimestamp = (ms: number): string => new Date(ms).toISOString().replace("Z", "417293Z");

/** Any RFC 3339 time as the service prints it, with 0, 3, 6 or 9 digits of fraction. */
export function inUtc(time: string): string {
    const digits = (/\.(\d+)/.exec(time)?.[1] ?? "").padEnd(9, "0").replace(/(000)+$/, "");
    return `${new Date(time).toISOString().slice(0, 19)}${digits && `.${digits}`}Z`;
}

export const durationMs = (duration: string): number => parseFloat(duration) * 1000;
