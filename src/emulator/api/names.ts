import { createHash } from "node:crypto";
import { malformed } from "./refusal";

export interface Location {
    project: string;
    zone: string;
}

const NAME = /^projects\/([^/]+)\/locations\/([^/]+)(?:\/([^/]+)\/([^/]+))?$/;

/** Splits the name of a resource in `collection`, or without one, of a location. */
export function parseName(name: string, collection?: string): Location & { id: string } {
    const [, project, zone, found, id = ""] = NAME.exec(name) ?? [];
    if (!project || !zone || found !== collection) throw malformed(`Malformed name: '${name}'`);
    return { project, zone, id };
}

export const parentOf = ({ project, zone }: Location): string => `projects/${project}/locations/${zone}`;

export const isZone = (zone: string): boolean => /^[a-z]+-[a-z]+\d+-(ai\d+)?[a-z]$/.test(zone);

export const regionOf = (zone: string): string => zone.slice(0, zone.lastIndexOf("-"));

export const isProjectNumber = (project: string): boolean => /^\d+$/.test(project);

/** The twelve-digit number that the emulator gives a project. It is the same in every run. */
export function projectNumber(project: string): string {
    if (isProjectNumber(project)) return project;
    return String(1e11 + (createHash("sha256").update(project).digest().readUIntBE(0, 6) % 9e11));
}
