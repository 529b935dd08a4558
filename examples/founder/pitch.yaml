# continuum evidence compile pitch.yaml
question: Does the pitch disagree with the story or the game?
documents:
  - name: story.md
  - {name: messages.md, authority: production_record}
  - {name: pitch.md, authority: proposal}
claims:
  - &cost
    documentName: story.md
    quote: The operation that would save it costs $47,000
    claimKind: normative
    subject: The operation
    predicate: costs
    object: $47,000
    polarity: positive
  - <<: *cost
    documentName: pitch.md
    quote: The operation that would save it costs $60,000
    object: $60,000
  - &portrait
    documentName: messages.md
    quote: The portrait beside that message shows CAST-27.
    claimKind: observed
    subject: The portrait
    predicate: shows
    object: CAST-27
    polarity: positive
  - <<: *portrait
    documentName: pitch.md
    quote: The portrait beside that message never shows CAST-27.
    polarity: negative
