/** The files by which another process ends a provider's waits. */

/** The file in the temporary folder by which a program tells its engine's dynamic provider of a Ctrl-C. */
export const interruptFileName = (engineAddress: string): string =>
    `pulumi-tpu-interrupt-${engineAddress.replace(/\W/g, "-")}`;

/** Set by `pulumi-tpu keep` for the runs that it starts. Once the file exists, waits end and keep their place. */
export const STOP_FILE_VARIABLE = "PULUMI_TPU_STOP_FILE";
