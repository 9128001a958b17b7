/**
 * What a change of an input does. `"setting"` never touches the request: it steers the provider, or
 * applies to the next submission.
 */
export type Change = "replace" | "update" | "setting";
