/** The preview's line for a step of a Command. It names arguments and files, and shows no value. */
import { isDeepStrictEqual } from "node:util";
import get from "lodash/get";
import union from "lodash/union";
import { isKnown, isObject } from "../../schema/json";
import { UNKNOWN, type Props } from "../../schema/props";
import { argumentsOf } from "../../schema/schema";
import { isEmpty } from "../../schema/shapes";
import { listed } from "../words";
import type { CommandState } from "./state";

/** The arguments that decide what a run does, beside `env` and its files. */
const RUN_PATHS = ["run", "workers", "detach", "triggers", "ssh.user"];

/** Those of them that are known to differ between two sets of inputs. Only the check is given both. */
export function editedArguments(olds: Props, news: Props): string[] {
    const [before, after] = [argumentsOf(olds), argumentsOf(news)];
    const names = [before.env, after.env].map((env) => Object.keys(isObject(env) ? env : {}));
    const paths = [...RUN_PATHS.map((path) => path.split(".")), ...union(...names).map((name) => ["env", name])];
    const meaning = (args: Props, path: string[]): unknown => {
        const value: unknown = get(args, path);
        return path[0] === "env" ? (value as string | undefined)?.toString() : isEmpty(value) ? false : value;
    };
    return paths
        .filter((path) => isKnown(get(after, path)) && get(after, path.slice(0, 1)) !== UNKNOWN)
        .filter((path) => !isDeepStrictEqual(meaning(before, path), meaning(after, path)))
        .map((path) => path.join("."));
}

export function firstRunLine(inputs: Props): string {
    const { run, copy, detach, workers } = argumentsOf(inputs);
    const actions = [
        ...(isEmpty(copy) ? [] : ["copies files"]),
        ...(isEmpty(run) ? [] : [detach === true ? "starts a job" : "runs a script"]),
    ];
    const where =
        Array.isArray(workers) && isKnown(workers) ? `worker ${listed(workers.map(String))}` : "the TPU's workers";
    return `On ${where}: ${listed(actions)}.`;
}

const rerunOf = ({ state, detach }: CommandState): string =>
    state === "started" ? "Ends the running job, and starts it again" : detach ? "Starts the job" : "Runs the command";

/** `changed` names the arguments and the files that differ. If it is empty, `reason` says why the Command runs. */
export function rerunLine(old: CommandState, reason: string, changed: string[]): string {
    return changed.length > 0 ? `${rerunOf(old)}: ${listed(changed)} changed.` : `${rerunOf(old)}, as ${reason}.`;
}

/** While the TPU is being updated or replaced, or another argument is unknown. */
export function undecidedLine(old: CommandState, changed: string[]): string {
    if (changed.length > 0) return rerunLine(old, "", changed);
    return `${rerunOf(old)} if the TPU is replaced, or if its files or an argument that is not known yet have changed.`;
}

export const STORES_ONLY = "Stores the changed settings, and runs nothing.";
