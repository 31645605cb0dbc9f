// The answer box of an exercise. It asks for the result or for the blank, and recorder.py has worked out the replies.
function typedNumber(text) {
  const plain = text.replace(/\s/g, "").replace("\u2212", "-");
  const thousands = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(plain);
  return plain ? Number(thousands ? plain.replaceAll(",", "") : plain.replace(",", ".")) : NaN;
}

const withoutSpacesAndQuotes = (text) => text.replace(/[\s"'\u2018-\u201d]/g, "");

for (const form of document.querySelectorAll("form.answer")) {
  const { asks, replies, text, result, wrong, hint } = JSON.parse(form.dataset.answer);
  form.innerHTML = `<label>${asks ? "The value of" : "In place of"} <code></code>
    <input name="given" autocomplete="off" autocapitalize="off" spellcheck="false"></label>
    <button>Check</button> <button type="button" name="hint">Hint</button> <output name="reply"></output>`;
  form.querySelector("code").textContent = asks ?? "...";
  const { given, reply } = form.elements;

  function verdict(typed) {
    const correct = result ? `Correct. The result is then ${result}.` : "Correct.";
    if (!replies) {
      const same = withoutSpacesAndQuotes(typed) === withoutSpacesAndQuotes(text);
      return same ? correct : `That is not what the solution has. Only the notebook can try other forms. Hint: ${hint}`;
    }
    const number = typedNumber(typed);
    if (Number.isNaN(number)) return "Type one number with no unit, such as 1234, 0.25 or 3e-5.";
    const found = replies.find(([low, high]) => low <= number && number <= high);
    return found?.[2].replace(/^Correct\.$/, () => correct) ?? `${wrong} Hint: ${hint}`;
  }

  form.elements.hint.onclick = () => (reply.value = `Hint: ${hint}`);
  given.oninput = () => (reply.value = "");
  form.onsubmit = (event) => {
    event.preventDefault();
    reply.value = verdict(given.value);
  };
}
