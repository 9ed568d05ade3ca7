# Needs no data of yours: eight photographs that ship with scikit-learn and scikit-image.
seed: 0
studies:
  photographs:
    kind: image
    data: {example: photographs}
    model: timm/resnet50.tv_in1k
