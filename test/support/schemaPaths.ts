import { fieldsIn, objectIn } from "../../generator/model";
import { args } from "../../generator/queuedResource";

/** Every argument that holds no further arguments, as `{ path, field }`. An item of a list is at index 0. */
export const leafArguments = () => fieldsIn(args).filter(({ field }) => !objectIn(field.type)?.fields.length);

export const argumentPaths = () => leafArguments().map(({ path }) => path);
