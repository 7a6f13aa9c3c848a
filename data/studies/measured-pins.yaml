# Rows from a table. Save the table beside this file:
#   tippe example measured-pins.csv > measured-pins.csv
tippe: 1
title: The play of measured pins in measured holes, from a design table

# Each column of the table replaces the parameter that it names. The others stay as they are.
parameters:
  pin: 8 mm
  hole: 8.03 mm
  load: {values: [100 N, 400 N]}      # every row of the table is run at each sweep point
  k: 2e8 N/m

sampling: {method: table, file: measured-pins.csv}

# Without `model` and `analysis`, the outputs follow from the parameters alone.
outputs:
  clearance: hole - pin
  play: {value: clearance + 2 * load / k, unit: m}
  too_loose: play > 40 um
