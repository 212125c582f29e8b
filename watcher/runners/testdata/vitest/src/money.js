export const round = (price) => Math.round(price);
