/** The output of sql/plain/build, which build.js puts into this module. */
export const script: string;
