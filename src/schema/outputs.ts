export * from "./generated/outputs";
