/** Metadata values may be secret, so the printed code reads each from the stack's secret configuration. */
import mapValues from "lodash/mapValues";
import { idOf, projectOf, zoneOf } from "../../client/names";

/** Stands in the arguments for a value of the stack's secret configuration. */
export class ConfigSecret {
    constructor(
        readonly name: string,
        /** The shell command that copies the live value into the configuration, and shows it nowhere. */
        readonly command: string,
    ) {}
}

const quoted = (word: string): string => (/^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** `nodeId` is that of a live node that has the values. Without one, the request's spec of this index has them. */
export function asConfigSecrets(
    name: string,
    metadata: Record<string, string>,
    { nodeId, specIndex }: { nodeId?: string; specIndex: number },
): Record<string, ConfigSecret> {
    const [what, path] = nodeId
        ? [`tpu-vm describe ${quoted(nodeId)}`, "metadata"]
        : [`queued-resources describe ${quoted(idOf(name))}`, `tpu.nodeSpec[${specIndex}].node.metadata`];
    const where = `--zone ${quoted(zoneOf(name))} --project ${quoted(projectOf(name))}`;
    const prefix = specIndex > 0 ? `${idOf(name)}-${specIndex}` : idOf(name);
    return mapValues(metadata, (_, key) => {
        const setting = `${prefix}-${key}`.replace(/[^\w-]/g, "-").replace(/^-/, "_");
        const read = `gcloud compute tpus ${what} ${where} --format ${quoted(`value(${path}.${key})`)}`;
        return new ConfigSecret(setting, `${read} | pulumi config set --secret ${setting}`);
    });
}
