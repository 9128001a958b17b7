/** The files of a folder about which git has nothing to say. The `.gitignore` files inside it still count. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import ignore from "ignore";
import type { Ignore } from "ignore";
import { isNeverSent, readIgnoreRules } from "./leftOut";
import { isFetched } from "./marker";

/** The rules of one `.gitignore`, and the path from its folder to the folder in hand. */
interface Rules {
    matcher: Ignore;
    prefix: string;
}

const newMatcher = (): Ignore => ignore({ ignorecase: false, allowRelativePaths: true });

/** As in git, the deepest `.gitignore` that names a path decides. */
function isIgnored(rules: Rules[], name: string): boolean {
    const verdicts = rules.map(({ matcher, prefix }) => matcher.test(prefix + name));
    return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

/** A folder that a deeper file has let back in must not count as ignored when the files in it are tested. */
function descend({ matcher, prefix }: Rules, name: string): Rules {
    const path = `${prefix}${name}/`;
    const letIn = `!/${path.replace(/[\\*?[\]]/g, "\\$&")}`;
    return { prefix: path, matcher: matcher.ignores(path) ? newMatcher().add(matcher).add(letIn) : matcher };
}

/** Gives the path of each file, link and empty folder. */
export function* walkFolder(folder: string, inherited: Rules[] = []): Generator<string> {
    const children = readdirSync(folder, { withFileTypes: true });
    if (children.length === 0) yield folder;
    const own = readIgnoreRules(join(folder, ".gitignore"));
    const rules = own === undefined ? inherited : [...inherited, { prefix: "", matcher: newMatcher().add(own) }];
    for (const child of children) {
        const { name } = child;
        if (isNeverSent(name) || isFetched(folder, name) || isIgnored(rules, child.isDirectory() ? `${name}/` : name))
            continue;
        // A name that is not UTF-8 cannot be opened, and is refused by the caller.
        if (!child.isDirectory() || name.includes("\uFFFD")) yield join(folder, name);
        else
            yield* walkFolder(
                join(folder, name),
                rules.map((each) => descend(each, name)),
            );
    }
}
