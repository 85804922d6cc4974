// The state that a server-rendered page keeps on `window`, as [name, JSON] pairs of at most `maxChars` in all.
(maxChars) => {
  const found = [];
  for (const name of Object.keys(window)) {
    if (!/^__[a-z]\w*__$|(initial|preloaded)_?(state|data|props)/i.test(name)) continue;
    try {
      const json = JSON.stringify(window[name]);
      if (json.length <= maxChars) {
        maxChars -= json.length;
        found.push([name, json]);
      }
    } catch {
      // A function or a cycle is not data.
    }
  }
  return found;
}
