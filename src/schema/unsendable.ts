/** The program puts a marker in place of a value that Pulumi would corrupt, and the provider's check refuses it. */
import type { Path } from "./fields";
import { leaves } from "./json";

export const UNSENDABLE = "pulumi-tpu:unsendable";

/** A marker holds a code, as a sentence that came out of a secret would be masked. */
const MESSAGES = {
    notUtf8: 'holds bytes that are not UTF-8 text. Encode them, as with .toString("base64"), and decode on the TPU.',
    typedArray: "is a typed array of numbers. Pass Array.from() of it, or encode its bytes as text.",
    loneSurrogate: "holds half of a Unicode character, as text cut by .slice() may. Call .toWellFormed() on the text.",
    badKey: 'has a key that cannot be sent: "__proto__", a repeated key, or one that is not text. Rename the key.',
    isFunction: "is a function or a symbol. Pass a plain value, such as the function's result.",
    isAsset: 'is an asset or an archive. Pass its text, as from fs.readFileSync(path, "utf8"), or a bucket\'s URL.',
    isComponent: "is a component resource. Pass one of its outputs.",
    notPlain: "is an object whose contents Pulumi cannot see. Pass a string, or copy its fields into a plain { }.",
    tooDeep: "contains itself, or is nested too deeply. Pass only the fields that are needed.",
    wasEmptied: "is an empty object. pulumi.output() empties a Set, Map, URL or Date: convert it before that call.",
};

export type Reason = keyof typeof MESSAGES;

export const unsendableIn = (args: unknown): { path: Path; message: string }[] =>
    leaves(args)
        .filter(([path]) => path.at(-1) === UNSENDABLE)
        .map(([path, reason]) => ({ path: path.slice(0, -1), message: MESSAGES[reason as Reason] }));
