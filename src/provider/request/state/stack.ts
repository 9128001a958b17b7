/** What the whole stack's state shows, and the engine tells no provider. */
import cloneDeepWith from "lodash/cloneDeepWith";
import { SIGNATURE_KEY, type Props } from "../../../schema/props";
import { ruleFor } from "../../../schema/fields";
import { isObject } from "../../../schema/json";
import { openInputs, openState, type Inputs, type State } from "./state";

/** The part of `pulumi stack export` that is read. */
export interface StackExport {
    resources?: { id?: string; outputs?: Props; pendingReplacement?: boolean }[];
    pending_operations?: { type: string; resource: { inputs?: Props } }[];
}

export interface StackFacts {
    states: State[];
    /** The inputs of each create that is under way or was killed. Pulumi keeps the killed ones until someone clears them. */
    pendingCreates: Inputs[];
}

/** Secrets stay encrypted, and read as empty texts. */
const withoutSecrets = (props: Props): Props =>
    cloneDeepWith(props, (value: unknown) => (isObject(value) && SIGNATURE_KEY in value ? "" : undefined)) as Props;

export const openStack = ({ resources = [], pending_operations = [] }: StackExport): StackFacts => ({
    states: resources.flatMap(({ outputs, pendingReplacement }) =>
        outputs?.__claim && !pendingReplacement ? [openState(withoutSecrets(outputs))] : [],
    ),
    pendingCreates: pending_operations.flatMap(({ type, resource: { inputs } }) =>
        type === "creating" && inputs?.__claim ? [openInputs(withoutSecrets(inputs))] : [],
    ),
});

/** Whether a killed create's inputs tell all of the immutable arguments that it sent. */
export const isReadable = ({ program, dropped }: Inputs): boolean =>
    [...(program.secretPaths ?? [])].every((path) => ruleFor(path).change !== "replace") &&
    dropped.every((path) => path.includes("dataDisks") || path.includes("tags"));
