import { total } from "./price.js";

export const due: number = total([3, 4]);
