/** The one rule for what logs, events and errors hide: Pulumi's secrets, and plain values that look like credentials. */

export type Mask = (text: string) => string;

/** Shorter texts are too common in other words to be masked. */
const MIN_SECRET_LENGTH = 3;
/** The same, for a line of a secret, and for a value that only may be one. */
export const MIN_GUESSED_LENGTH = 6;
const MIN_RANDOM_LENGTH = 20;

const CREDENTIAL_WORD = /(KEY|TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|^PASS|^PWD|^PAT|^AUTH)$/i;
const URL_PASSWORD = /[a-z]:\/\/[^\s/:@]*:([^\s/@]+)@/gi;
const HEX_OR_UUID = /[\da-f]{32}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Such as `TOKEN=value`, `--password value` or `Bearer value`. */
const NAMED_VALUE = /(?<![\w-])(?=([\w-]+)["']?[=: ]+["']?([^\s"';]+))/g;

/** `HF_TOKEN` and `apiKey` are, and `TOKENIZER` and `MAX_TOKENS` are not. */
const isCredentialName = (name: string): boolean => name.split(/[_-]/).some((word) => CREDENTIAL_WORD.test(word));

/** In a random text, letters, digits and capitals take turns far more often than in a name. */
function isRandom(word: string): boolean {
    const pieces = word.match(/[A-Za-z\d]{8,}/g) ?? [];
    const length = pieces.join("").length;
    const turns = pieces.join(" ").match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
    return HEX_OR_UUID.test(word) || (length >= 16 && turns >= length / 5);
}

/** The passwords of URLs, and the long random words, in a text. */
function credentialsIn(text: string): string[] {
    const words = text.split(/[^\w+/-]/).filter((word) => word.length >= MIN_RANDOM_LENGTH && isRandom(word));
    const passwords = [...text.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
    return [...words, ...passwords];
}

/** A value may be printed whole, escaped, or by the line. */
export function formsOf(value: string, least: number): string[] {
    const parts = [JSON.stringify(value).slice(1, -1), ...value.split(/[\r\n]/).map((line) => line.trim())];
    return [...(value.length >= least ? [value] : []), ...parts.filter((part) => part.length >= MIN_GUESSED_LENGTH)];
}

/** The texts to hide for a Pulumi secret. A script is secret as a whole when a secret is written into it, so parts count too. */
export function formsOfSecret(secret: string): string[] {
    const named = [...secret.matchAll(NAMED_VALUE)]
        .filter(([, name = ""]) => isCredentialName(name) || /^bearer$/i.test(name))
        .map(([, , value = ""]) => value)
        .filter((value) => value.length >= MIN_GUESSED_LENGTH);
    return [...formsOf(secret, MIN_SECRET_LENGTH), ...credentialsIn(secret), ...named];
}

/** The texts to hide for a variable that is no Pulumi secret. */
export function formsOfVariable(name: string, value: string): string[] {
    const credentials = credentialsIn(value);
    const isHidden = isCredentialName(name) || credentials.length > 0;
    return isHidden ? [...formsOf(value, MIN_GUESSED_LENGTH), ...credentials] : [];
}

/** Hides these texts. Its cost does not grow with their number, as it looks each place up by its first characters. */
export function maskOf(forms: Iterable<string>): Mask {
    const hidden = new Set([...forms].filter((form) => form.length >= MIN_SECRET_LENGTH));
    const lengthsByStart = new Map<string, Set<number>>();
    for (const form of [...hidden].sort((a, b) => b.length - a.length)) {
        const start = form.slice(0, MIN_SECRET_LENGTH);
        lengthsByStart.set(start, (lengthsByStart.get(start) ?? new Set<number>()).add(form.length));
    }

    function longestAt(text: string, index: number): number {
        for (const length of lengthsByStart.get(text.slice(index, index + MIN_SECRET_LENGTH)) ?? []) {
            if (index + length <= text.length && hidden.has(text.slice(index, index + length))) return length;
        }
        return 0;
    }

    return (text) => {
        if (hidden.size === 0) return text;
        let masked = "";
        let copiedUpTo = 0;
        for (let index = 0; index < text.length; index++) {
            const length = longestAt(text, index);
            if (length === 0) continue;
            // Secrets that overlap become one.
            if (index >= copiedUpTo) masked += `${text.slice(copiedUpTo, index)}[secret]`;
            copiedUpTo = Math.max(copiedUpTo, index + length);
        }
        return masked + text.slice(copiedUpTo);
    };
}
