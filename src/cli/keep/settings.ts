export interface Settings {
    only?: string[];
    destroy?: boolean;
    untilDone?: boolean;
    /** `--for` or `--until` is given. */
    hasEnd?: boolean;
    /** Infinite for `never`. */
    replaceUnhealthyMs?: number;
    holdFailedMs?: number;
}

export interface Endings {
    /** The end that `--for` or `--until` asks for. */
    finish: AbortSignal;
    /** A signal that comes before that end. */
    interrupt: AbortSignal;
    /** A signal that comes after either. */
    callOff: AbortSignal;
}
