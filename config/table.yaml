# Features from any tool. cells.csv has the columns sample, animal and region, and then numbers.
datasets:
  cells:
    kind: table
    table: cells.csv
    metadata: {table: animals.xlsx, key: animal}  # has treatment, sex, age and cage
    where: {region: [S1, V1]}
    group: treatment
    groups: [saline, low, high]
    interaction: sex
    covariates: [age, cage]
    categorical: [cage]
    features: {primary: [total_length]}
