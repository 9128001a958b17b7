import * as pulumi from "@pulumi/pulumi";

/** An input that may be left out, or be an `Output` of `undefined`. */
export type Optional<T> = pulumi.Input<T | undefined>;

export interface SecondsAndNanos {
    /** Whole seconds. */
    seconds: pulumi.Input<number | string>;
    /** Nanoseconds on top. They count to the nearest millisecond. */
    nanos?: Optional<number>;
}

/** A length of time: `"14400s"`, `"4h"`, `"1.5h"`, `"1d2h30m"` or `{ seconds: 14400 }`. Equal lengths cause no diff. */
export type Duration = string | SecondsAndNanos;

/** A moment: RFC 3339 with an offset, as in `"2030-12-14T09:00:00Z"`, a `Date`, or `{ seconds }` since 1970. */
export type Time = string | Date | SecondsAndNanos;

/** Numbers and booleans are sent as text. A key whose value is `undefined` is left out. */
export type TextMap = { [key: string]: Optional<string | number | boolean> };
