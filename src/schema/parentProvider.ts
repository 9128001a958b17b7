/** A TPU cannot read the project of its parent's `gcp.Provider`, and without a `project` would be bought in another. */
import type { ProgramFacts } from "./contract";
import type { Props } from "./props";
import { mayBeGiven } from "./sources";

const UNUSED = "This resource uses neither the project nor the credentials of its parent's gcp provider.";

/**
 * Takes a claim's earlier and present inputs. Only the claim can tell a new TPU from one that is being replaced, as a
 * replace keeps the claim. A TPU that the stack already has without a `project` stays where it is, with a warning.
 */
export function parentProviderFaults(olds: Props, news: Props, warn: (text: string) => void): string[] {
    const { underGcpProvider } = news.__program as ProgramFacts;
    if (!underGcpProvider || mayBeGiven(news.project)) return [];
    const isNew = Object.keys(olds).length === 0;
    if (isNew || mayBeGiven(olds.project)) return [`project: is missing. ${UNUSED} Set \`project\` as an argument.`];
    warn(`${UNUSED} Set \`project\` to the project that the TPU is in, as another project would replace it.`);
    return [];
}
