// A form that the server refused gets back what was typed into it.
const refused = document.getElementById("refill")?.textContent;
/** @type {{ action: string, fields: Record<string, string[]> } | null} */
const refill = refused ? JSON.parse(refused) : null;
const forms = [...document.forms].filter((form) => form.getAttribute("action") === refill?.action);

for (const control of refill && forms.length === 1 ? forms[0].elements : []) {
  if (!(control instanceof HTMLInputElement || control instanceof HTMLSelectElement || control instanceof HTMLTextAreaElement)) continue;
  const typed = refill?.fields[control.name] ?? [];
  if (control instanceof HTMLInputElement && ["checkbox", "radio"].includes(control.type)) control.checked = typed.includes(control.value);
  else if (typed.length && !["hidden", "file"].includes(control.type)) control.value = typed[0];
}
