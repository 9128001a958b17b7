import * as pulumi from "@pulumi/pulumi";
import * as childProcess from "child_process";

interface Inputs {
    /** Each is a program and its arguments. They run at the same time, without a shell. */
    commands: string[][];
    /** The commands run again when this changes. */
    triggers: string[];
}

function run([program, ...args]: string[]): Promise<void> {
    return new Promise((resolve, reject) => {
        const options = { maxBuffer: Infinity };
        childProcess.execFile(program, args, options, (error) => (error ? reject(error) : resolve())).stdin?.end();
    });
}

async function runAll(inputs: Inputs): Promise<{ outs: Inputs }> {
    await Promise.all(inputs.commands.map(run));
    return { outs: inputs };
}

const provider: pulumi.dynamic.ResourceProvider<Inputs, Inputs> = {
    create: async (inputs) => ({ id: "command", ...(await runAll(inputs)) }),
    update: (_id, _olds, news) => runAll(news),
    // Left to itself, Pulumi would also run the commands when an upgrade changes this provider's stored code.
    diff: async (_id, olds, news) => ({
        changes: JSON.stringify([olds.commands, olds.triggers]) !== JSON.stringify([news.commands, news.triggers]),
    }),
};

/** Runs local commands once, and again when they or their triggers change. After a failure the next `up` retries. */
export class Command extends pulumi.dynamic.Resource {
    constructor(name: string, args: { [Key in keyof Inputs]: pulumi.Input<Inputs[Key]> }) {
        super(provider, name, args, undefined, "example", "Command");
    }
}
