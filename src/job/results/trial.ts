/** A trial is a run of `launch --emulator`. It has the program of the real runs, and so their folders for results. */
import { stackIn } from "../../schema/urns";

export const EMULATOR_STACK = "emulator";

export const isTrial = (urn: string): boolean => stackIn(urn) === EMULATOR_STACK;
