import { fieldsIn, objectIn } from "../../scripts/generate/model";
import { args } from "../../scripts/generate/queuedResource";

/** Every argument that holds no further arguments, as `{ path, field }`. An item of a list is at index 0. */
export const leafArguments = () => fieldsIn(args).filter(({ field }) => !objectIn(field.type)?.fields.length);

export const argumentPaths = () => leafArguments().map(({ path }) => path);
