// Generated from src/schema by `npm run generate`. Do not edit.

/** The arguments, at any depth, whose keys are the user's own. */
export const MAP_KEYS: string[] = ["labels", "metadata", "copy", "fetch", "env", "options"];
