/** What `src/schema/spelling.ts` needs to know of both resources, and Pulumi's package schema does not say. */
import * as command from "./command";
import { fieldsIn } from "./model";
import type { PlacedField } from "./model";
import * as queuedResource from "./queuedResource";
import { constant } from "./typescript";

const fields = [queuedResource.args, command.args].flatMap((model) => fieldsIn(model));
const isMap = ({ field }: PlacedField): boolean => field.type.kind === "map";
const mapKeys = [...new Set(fields.filter(isMap).map(({ field }) => field.key))];

export const files = {
    "src/schema/generated/names.ts": constant(
        "The arguments, at any depth, whose keys are the user's own.",
        "MAP_KEYS",
        mapKeys,
        "string[]",
    ),
};
