/** What a change of each input does. The user's program loads this file too, so it must not load zod. */
import type { Change } from "./change";
import { NODE_RULES, REQUEST_RULES } from "./generated/fields";

export * from "./generated/fields";

export type Path = (string | number)[];

export interface Rule {
    change: Change;
    /** The input that the rule is about: the path asked for, or the start of it. */
    field: Path;
}

/** The rule for an input's path. An object that holds immutable fields, such as all of `node`, follows theirs. */
export function ruleFor(path: Path): Rule {
    const nested = path[0] === "tpu" ? 3 : path[0] === "zones" || path[0] === "fallbacks" ? 2 : 0;
    const [rules, start] = path[nested] === "node" ? [NODE_RULES, nested + 1] : [REQUEST_RULES, nested];
    for (let end = start + 1; end <= path.length; end++) {
        const key = path.slice(start, end).join(".");
        const change = Object.hasOwn(rules, key) ? rules[key] : undefined;
        if (change) return { change, field: path.slice(0, end) };
    }
    return { change: "replace", field: path };
}
