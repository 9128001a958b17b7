/** The parts of Pulumi's package schema, `plugin/schema.json`, that the plugin itself reads. */

export interface TypeSpec {
    $ref?: string;
    items?: TypeSpec;
    additionalProperties?: TypeSpec;
    oneOf?: TypeSpec[];
}

interface ObjectSpec {
    properties?: Record<string, TypeSpec>;
    inputProperties?: Record<string, TypeSpec>;
}

export interface PackageSchema {
    version: string;
    types: Record<string, ObjectSpec>;
    resources: Record<string, ObjectSpec>;
}
