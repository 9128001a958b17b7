/** The programs that this machine needs to reach workers. */
import which from "which";
import { NO_GCLOUD } from "./gcloud";
import { NO_SSH } from "./trouble";

const isMissing = (program: string): boolean => !which.sync(program, { nothrow: true, path: process.env.PATH });

/** A sentence for each program that is missing. */
export const missingTools = (needsGcloud: boolean): string[] => [
    ...(isMissing("ssh") ? [NO_SSH] : []),
    ...(needsGcloud && isMissing("gcloud") ? [NO_GCLOUD] : []),
];
