"""Made-up texts, Java sources, and transformers too small to know anything."""

import numpy as np
import pandas as pd

WORDS = [f"w{number}" for number in range(40)]
SIGNS = ["alpha", "beta", "gamma"]
_SPECIAL = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}


def planted(size=150, classes=2, seed=0):
    """Only `middle` tells the label."""
    rng = np.random.default_rng(seed)

    def words():
        return " ".join(rng.choice(WORDS, rng.integers(2, 6)))

    labels = rng.choice(SIGNS[:classes], size)
    rows = [(words(), f"{label} {words()}", words(), label) for label in labels]
    return pd.DataFrame(rows, columns=["first", "middle", "last", "label"])


def transformer(folder, kind="bert", classes=None, layers=1, **special):
    """With random weights. XLNet's pads on the left, and has its special tokens at the end."""
    import tokenizers
    import torch
    import transformers

    vocabulary = {word: n for n, word in enumerate([*_SPECIAL.values(), *WORDS, *SIGNS])}
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    core.post_processor = tokenizers.processors.TemplateProcessing(
        "[CLS] $A [SEP]" if kind == "bert" else "$A [SEP] [CLS]:2",
        special_tokens=[("[CLS]", 2), ("[SEP]", 3)],
    )
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        padding_side="right" if kind == "bert" else "left",
        model_input_names=["input_ids", "token_type_ids", "attention_mask"],
        **_SPECIAL | special,
    ).save_pretrained(folder)
    shared = {"vocab_size": len(vocabulary), "pad_token_id": 0, "initializer_range": 0.2}
    if kind == "bert":
        sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 32}
        config = transformers.BertConfig(num_hidden_layers=layers, **sizes, **shared)
    else:
        config = transformers.XLNetConfig(d_model=16, n_layer=1, n_head=2, d_inner=32, **shared)
    torch.manual_seed(0)
    if classes:
        config.id2label = dict(enumerate(classes))
    auto = transformers.AutoModelForSequenceClassification if classes else transformers.AutoModel
    auto.from_config(config).save_pretrained(folder)
    return folder


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def juliet_case(cwe, number, version):
    name = f"CWE{cwe}_Some_Flaw__source_{number:02}_{version}"
    note = "POTENTIAL FLAW: used as it came" if version == "bad" else "FIX: use a constant"
    return (
        f"CWE{cwe}_Some_Flaw/{name}.java",
        f"""/* @description CWE: {cwe} Some flaw */
package testcases.CWE{cwe}_Some_Flaw;
import java.io.File;
public class {name} {{
    public void {version}Sink(String data) {{
        /* {note} */
        new File(data); // open it
    }}
}}""",
    )


def owasp_case(number, category):
    return (
        f"src/testcode/BenchmarkTest{number:05}.java",
        f"""/** Some licence */
import javax.servlet.annotation.WebServlet;
@WebServlet(value = "/{category}-00/BenchmarkTest{number:05}")
public class BenchmarkTest{number:05} {{
    String bar = "This_should_always_happen"; // get the safe value
}}""",
    )
