import * as pulumi from "@pulumi/pulumi";
import * as tpu from "pulumi-tpu";

/** What a stack's configuration may choose. All else is the same in every environment. */
export interface TrainerArgs {
    /** A v6e type, such as "v6e-64". */
    acceleratorType: string;
    slices?: number;
    spot?: boolean;
    reservation?: string;
    /** The id of a request that was made by hand, to take over. */
    adopt?: string;
    /** Without it, the TPU gets no job. */
    learningRate?: number;
    ssh?: tpu.CommandArgs["ssh"];
}

/** A TPU without public addresses, and the job that runs on it. */
export class Trainer extends pulumi.ComponentResource {
    readonly tpu: tpu.QueuedResource;

    constructor(name: string, args: TrainerArgs, opts?: pulumi.ComponentResourceOptions) {
        super("infra:index:Trainer", name, {}, opts);
        const { acceleratorType, slices = 1, learningRate } = args;

        // The children's names start with the component's, so that an alias of the component carries over to them.
        this.tpu = new tpu.QueuedResource(
            `${name}-tpu`,
            {
                spot: args.spot,
                reservationName: args.reservation,
                queuedResourceId: args.adopt,
                adopt: args.adopt !== undefined,
                multiNodeParams: slices > 1 ? { nodeCount: slices } : undefined,
                node: {
                    acceleratorType,
                    runtimeVersion: "v2-alpha-tpuv6e",
                    networkConfig: { enableExternalIps: false },
                    labels: { role: "trainer" },
                },
            },
            { parent: this },
        );

        if (learningRate !== undefined) {
            new tpu.Command(
                `${name}-job`,
                {
                    tpu: this.tpu,
                    copy: { "./src": "src" },
                    run: "python3 src/train.py",
                    env: { LEARNING_RATE: learningRate },
                    detach: true,
                    ssh: args.ssh,
                },
                { parent: this },
            );
        }
        this.registerOutputs({ chips: this.tpu.chips });
    }
}
