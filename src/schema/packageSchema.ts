/** Pulumi's package schema, from which the SDKs of other languages are made. The types name the parts that we read. */
import { readFileSync } from "node:fs";
import { join } from "node:path";

export interface TypeSpec {
    $ref?: string;
    items?: TypeSpec;
    oneOf?: TypeSpec[];
}

interface ObjectSpec {
    properties?: Record<string, TypeSpec>;
    required?: string[];
    inputProperties?: Record<string, TypeSpec>;
}

interface PackageSchema {
    version: string;
    types: Record<string, ObjectSpec>;
    resources: Record<string, ObjectSpec>;
}

const read = (file: string): PackageSchema =>
    JSON.parse(readFileSync(join(__dirname, "../..", file), "utf8")) as PackageSchema;

export const packageSchema: PackageSchema = { ...read("plugin/schema.json"), version: read("package.json").version };
