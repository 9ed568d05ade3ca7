# Huang's third case study: six CAM methods on ResNet50, over 1,000 validation images of ImageNet.
seed: 0
studies:
  images:
    kind: image
    # Your copy, in folders named by WordNet id or with a labels.csv.
    data: imagenet/val
    methods:
      [grad_cam, eigen_cam, grad_cam_plus_plus, grad_cam_elementwise, xgrad_cam, hires_cam, random, centre_blob]
    model: timm/resnet50.tv_in1k  # torchvision's first weights, as in the paper
    explain_rows: 1000
