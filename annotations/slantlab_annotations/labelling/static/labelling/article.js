/** @import { Draft } from "./draft.js" */

/**
 * Lays the article out in paragraphs, and returns each sentence's element.
 * @param {Draft} draft
 * @param {HTMLElement} container
 */
export function layOut(draft, container) {
  const elements = draft.work.sentences.map(() => Object.assign(document.createElement("span"), { className: "sentence" }));
  const written = draft.work.sentences.map((sentence) => sentence.start);
  draft.events.forEach((span, event) => {
    const sentence = draft.sentenceOf[event];
    if (span.start < written[sentence] || span.end > draft.work.sentences[sentence].end) return;
    const trigger = Object.assign(document.createElement("span"), { className: "event", textContent: draft.quote(span) });
    elements[sentence].append(draft.quote({ start: written[sentence], end: span.start }), trigger);
    written[sentence] = span.end;
  });

  let [paragraph, end] = [container, 0];
  draft.work.sentences.forEach((sentence, index) => {
    const gap = draft.quote({ start: end, end: sentence.start });
    paragraph.append(gap);
    if (index === 0 || /[\r\n\u2028\u2029]/.test(gap)) paragraph = container.appendChild(document.createElement("p"));
    elements[index].append(draft.quote({ start: written[index], end: sentence.end }));
    paragraph.append(elements[index]);
    end = sentence.end;
  });
  paragraph.append(draft.quote({ start: end, end: draft.letters.length }));
  return elements;
}
