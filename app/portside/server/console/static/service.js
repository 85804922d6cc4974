// What the service says of itself at the start: its version, its tools and the names of its settings.
export const service = {};

export const toolNamed = (wanted) => service.tools.find(({ name }) => name === wanted);
