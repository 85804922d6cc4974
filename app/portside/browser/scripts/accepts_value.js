// Whether a field of a special type, such as a date, would keep this value. It drops or changes one that does not fit.
(field, value) => {
  const trial = Object.assign(field.cloneNode(), { value });
  return trial.value.toLowerCase() === value.toLowerCase();
}
