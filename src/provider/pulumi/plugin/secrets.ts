/**
 * A plugin that has Construct gets secrets wrapped, and must wrap them again. These do for the plugin what the engine
 * does for a dynamic provider, so that the same values are secret in both kinds of stack.
 */
import mapValues from "lodash/mapValues";
import { SIGNATURE_KEY } from "../../../schema/props";
import type { Props } from "../../../schema/props";
import { isObject } from "../../../schema/json";

const SECRET = "1b47061264138c4ac30d75fd1eb44270";

const isSecret = (value: unknown): value is Props => isObject(value) && value[SIGNATURE_KEY] === SECRET;
const isOpen = (value: unknown): value is Props => isObject(value) && !isSecret(value);

const holdsSecret = (value: unknown): boolean =>
    isSecret(value) || (typeof value === "object" && value !== null && Object.values(value).some(holdsSecret));

function unwrap(value: unknown): unknown {
    if (isSecret(value)) return unwrap(value.value);
    if (Array.isArray(value)) return value.map(unwrap);
    return isObject(value) ? unwrapped(value) : value;
}

export const unwrapped = (props: Props): Props => mapValues(props, unwrap);

/** Wraps each value whose path holds a secret in `source`. A list is wrapped whole, as its items may have moved. */
export const wrappedLike = (props: Props, source: Props): Props =>
    mapValues(props, (value, key) => {
        const model = source[key];
        if (isOpen(value) && isOpen(model)) return wrappedLike(value, model);
        return holdsSecret(model) && !isSecret(value) ? { [SIGNATURE_KEY]: SECRET, value } : value;
    });
