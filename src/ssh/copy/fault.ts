import { Failure } from "../../client/failure";

/** A `copy` that cannot be sent. The message starts with the argument's path. */
export class CopyError extends Failure {
    constructor(source: string, fault: string) {
        super("invalid", `copy[${JSON.stringify(source)}] ${fault}`);
    }
}
