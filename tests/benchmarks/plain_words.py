"""Attributions by word and their fidelity, as a script on Captum would get them."""

import numpy as np
import torch
from captum import attr

# Captum needs twice our 8 orders to err as little.
BATCH, ORDERS, STEPS, SAMPLES = 64, 16, 32, 16
METHODS = [
    *("occlusion", "shapley", "kernel_shap", "saliency", "input_x_gradient"),
    *("integrated_gradients", "smoothgrad", "gradient_shap"),
]


class Text:
    """A removed word is absent. Each batch is padded to its longest text."""

    def __init__(self, model, tokenizer, words):
        self.model, self.mask, self.size = model, tokenizer.mask_token_id, len(words)
        encoded = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        self.ids = encoded["input_ids"].to(model.device)
        self.owner = torch.tensor([self.size if w is None else w for w in encoded.word_ids()])
        self.sign = 1
        self.sign = self.without(torch.ones(1, self.size)).sign().item()

    @torch.no_grad()
    def without(self, kept, masked=False):
        found = []
        for some in kept.split(BATCH):
            keep = (
                torch.cat([some, torch.ones(len(some), 1)], 1)[:, self.owner]
                .bool()
                .to(self.ids.device)
            )
            if masked:
                found.append(self.model(torch.where(keep, self.ids, self.mask)).logits)
            else:
                lines = torch.nn.utils.rnn.pad_sequence([self.ids[0, k] for k in keep], True)
                found.append(self.model(lines, attention_mask=lines > 0).logits)
        return self.sign * torch.cat(found).diff()[:, 0].cpu()

    def embedded(self, embeddings):
        return self.sign * self.model(inputs_embeds=embeddings).logits.diff()[:, 0]

    def attributions(self, orders=ORDERS):
        ones, table = torch.ones(1, self.size), self.model.get_input_embeddings()
        x = table(self.ids).detach().requires_grad_()
        is_word = (self.owner < self.size).to(x.device)
        blank = table(torch.where(is_word, self.mask, self.ids)).detach()
        asking = {"perturbations_per_eval": BATCH}
        by_word = [
            attr.FeatureAblation(self.without).attribute(ones, **asking),
            attr.ShapleyValueSampling(self.without).attribute(ones, n_samples=orders, **asking),
            attr.KernelShap(self.without).attribute(ones, n_samples=orders * self.size, **asking),
        ]
        by_token = [
            attr.Saliency(self.embedded).attribute(x),
            attr.InputXGradient(self.embedded).attribute(x),
            attr.IntegratedGradients(self.embedded).attribute(x, blank, n_steps=STEPS),
            attr.NoiseTunnel(attr.Saliency(self.embedded)).attribute(
                x, nt_samples=SAMPLES, stdevs=x.std().item() / 2
            ),
            attr.GradientShap(self.embedded).attribute(
                x, torch.cat([blank, x * ~is_word[:, None]]), SAMPLES
            ),
        ]
        sums = (np.bincount(self.owner, one[0].sum(1).detach().cpu())[:-1] for one in by_token)
        return dict(zip(METHODS, [*(one[0].numpy() for one in by_word), *sums], strict=True))

    def gain(self, values):
        half = [k for k in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32) if k <= self.size // 2]
        steps = np.unique([half, self.size - np.array(half)])
        top = torch.tensor(np.argsort(np.argsort(-values)) < steps[:, None]).float()
        both = (
            self.without(torch.cat([top, 1 - top]), masked).chunk(2) for masked in (False, True)
        )
        return np.mean([(only - without).mean() for only, without in both])
