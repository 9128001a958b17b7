import * as pulumi from "@pulumi/pulumi";

type Entry = typeof import("../provider/index");
type Method = keyof ReturnType<Entry["claim"]>;

/**
 * The provider as Pulumi writes it into the stack's state. It captures nothing and names the package, not a path, so
 * that the installed version runs wherever the project has moved to.
 */
function stubOf(kind: keyof Entry): pulumi.dynamic.ResourceProvider {
    const call = (method: Method, args: unknown[]): Promise<never> => {
        // eslint-disable-next-line @typescript-eslint/no-require-imports -- an import would be serialized with the stub
        const provider = (require("pulumi-tpu/provider") as Entry)[kind]();
        return (provider[method] as (...args: unknown[]) => Promise<never>)(...args);
    };
    return {
        check: (...args) => call("check", args),
        diff: (...args) => call("diff", args),
        create: (...args) => call("create", args),
        read: (...args) => call("read", args),
        update: (...args) => call("update", args),
        delete: (...args) => call("delete", args),
    };
}

export const queuedResourceStub = stubOf("queuedResource");
export const claimStub = stubOf("claim");
