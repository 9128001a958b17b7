/** Resource names: `projects/{project}/locations/{zone}/{collection}/{id}`. */

export const locationName = (project: string, zone: string): string => `projects/${project}/locations/${zone}`;
export const requestName = (location: string, id: string): string => `${location}/queuedResources/${id}`;
export const nodeName = (location: string, id: string): string => `${location}/nodes/${id}`;

export const idOf = (name: string): string => name.slice(name.lastIndexOf("/") + 1);
export const projectOf = (name: string): string => name.split("/")[1] ?? "";
export const zoneOf = (name: string): string => name.split("/")[3] ?? "";
export const locationOf = (name: string): string => locationName(projectOf(name), zoneOf(name));
export const regionOf = (zone: string): string => zone.replace(/-[^-]+$/, "");
