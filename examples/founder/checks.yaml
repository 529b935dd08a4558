# Which checks of the trailer are worth running? The figures are illustrative.
#   continuum evidence plan checks.yaml
calibration: {authority: approved_operator, revision: trailer-1}
policy: {consequenceClass: standard}
risks:
  - {id: wrong-portrait, probability: 0.2, missCost: 100, rerunCost: 10, releaseBlocking: true}
  - {id: wrong-amount, probability: 0.05, missCost: 40, rerunCost: 2}
checks:
  - {id: compare-cast-ids, costUnits: 1, timeUnits: 0, detectionProbabilities: {wrong-portrait: 0.5}}
  - {id: look-at-each-shot, costUnits: 2, timeUnits: 1, detectionProbabilities: {wrong-portrait: 0.6, wrong-amount: 0.3}}
  - {id: play-it-through, costUnits: 6, timeUnits: 4, detectionProbabilities: {wrong-amount: 0.9}}
jointDetectionCalibrations:
  - {id: ids-and-eyes, riskId: wrong-portrait, checkIds: [compare-cast-ids, look-at-each-shot], combinedDetectionProbability: 0.9}
