# Three shots of a trailer, which someone has approved. The last shows what the prototype cannot.
#   continuum evidence audit policy.pi trailer.yaml
version: continuity.production-audit.v1
auditId: trailer
evidence:
  - {id: script, text: "He starts poor, makes his first sale, and pays for the operation."}
  - {id: cut-3, authority: production_record, text: "Notes on the third cut."}
  - {id: sign-off, text: "The director approves the third cut."}
steps:
  - id: kitchen
    position: 1
    intent:
      evidenceIds: [script]
      outcomes:
        - {id: poor, target: {kind: resource, resourceKey: cash, compare: lte, amountMinor: 700}}
    observation: {artifactId: shot-1, evidenceIds: [cut-3], state: {day: 7, cash: 700}}
  - id: first-sale
    position: 2
    intent:
      evidenceIds: [script]
      outcomes:
        - {id: sold, target: {kind: fact, atomKey: demoed, value: true}}
    observation: {artifactId: shot-2, evidenceIds: [cut-3], state: {cash: 880, demoed: true}}
  - id: hospital
    position: 3
    intent:
      evidenceIds: [script]
      outcomes:
        - {id: paid, target: {kind: goal, goalKey: OperationPaid}, notBeforePosition: 3}
    observation: {artifactId: shot-3, evidenceIds: [cut-3], state: {operation_paid: true}}
workflow:
  declaredState: approved
  gates:
    - {id: picture-lock, required: true, status: passed, evidenceIds: [cut-3]}
  approvalEvidenceIds: [sign-off]
