// A box for each numerical exercise. Python has worked out the reply to every range of numbers.
function typedNumber(text) {
  const plain = text.replace(/\s/g, "").replace("\u2212", "-");
  const thousands = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(plain);
  return plain ? Number(thousands ? plain.replaceAll(",", "") : plain.replace(",", ".")) : NaN;
}

for (const form of document.querySelectorAll("form.answer")) {
  const { replies, wrong, hint } = JSON.parse(form.dataset.answer);
  form.innerHTML = `<label>Your answer <input name="given" autocomplete="off"></label>
    <button>Check</button> <button type="button" name="hint">Hint</button> <output name="reply"></output>`;
  const { given, reply } = form.elements;
  form.elements.hint.onclick = () => (reply.value = `Hint: ${hint}`);
  given.oninput = () => (reply.value = "");
  form.onsubmit = (event) => {
    event.preventDefault();
    const number = typedNumber(given.value);
    const found = replies.find(([low, high]) => low <= number && number <= high);
    if (Number.isNaN(number)) reply.value = "Type one number with no unit, such as 1234, 0.25 or 3e-5.";
    else reply.value = found?.[2] ?? `${wrong} Hint: ${hint}`;
  };
}
