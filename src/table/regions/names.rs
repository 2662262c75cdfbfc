//! What a column's name says about it.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

/// A set of names. Spaces in its pattern are only layout.
pub struct Pattern(LazyLock<Regex>);

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:literal;)*) => {$(
        $(#[$doc])*
        pub static $name: Pattern = Pattern(LazyLock::new(|| {
            RegexBuilder::new($pattern).ignore_whitespace(true).build().expect("the pattern is valid")
        }));
    )*};
}

// These match a whole name, in lower case and with only its letters and digits. Where several
// columns match, the one that matches an earlier group is preferred.
patterns! {
    PERSON = "^(?: (subject|subjectid|subjid|subid|participantid) | (subj|subjects|participant|ptid
        |patientid|subject(?:name|code|key|number)|srcsubjectid|eid|rid|iid) | (id|ids|pid|sub|patient
        |case|caseid|name|names) )$";
    SCAN = "^(?: (?:scan|mri?|image|file|session|fs|study|record|sample)(?:id|uid) | scan )$";
    FAMILY = "^(?: fam(?:ily)?(?:id)? | fid | relfamilyid | (?:twin)?pair(?:id)? | household(?:id)? )$";
    GROUP = "^(?: (groups?) | (dx|diagnosis|dxgroup|diagnosticgroup|researchgroup|grp|gruppe|groupe
        |grupo|diagnose) | (label|class|dxbl|diag|casecontrol|disease|diseasestatus|phenotype)
        | (condition|status|arm|patient|case|cohort) )$";
    AGE = "^(?: (age) | (age(?:in)?(?:y|yrs?|years?|months?|days?)|ageat(?:scan|mri|visit|imaging)
        |(?:scan|mri|interview)age|age(?:scan|mri)|alter|edad|âge) | (age(?:bl|baseline|atbaseline)) )$";
    SEX = "^(?: (sex) | (gender|ptgender|mf|sexmf|sexatbirth|(?:is)?(?:fe)?male|geschlecht|sexe|sexo) )$";
    SITE = "^(?: (site(?:id|name|code)?) | ((?:scan|scanning|imaging|study)site|cent(?:er|re)(?:id)?
        |hospital|institution) | (scanner(?:id)?|batch) )$";
    HEAD_SIZE = "^(?: (icv|etiv|tiv|eicv|sbtiv) | (?:estimated)?(?:total)?(intracranial)(?:vol|volume)?
        | (headsize) )(?:mm3|cm3|ml|cc)?$";
}

// These match anywhere in such a name.
patterns! {
    ANATOMY = "frontal | fronto | pariet | temporal | temporo | occipit | cingul | insul(?:a|$)
        | (?:pre|post|para|sub)central | [gs]central | cune(?:o?us|al) | juxtapos | calcarine | (?:^|[^i])lingual | fusiform | rhinal
        | hippocamp | bankssts | pars(?:op|orb|tri) | supramarg | angular | orbital | rectus | heschl
        | rolandic | opercul | olfactory | motorarea | subcallosal | planum | collat | latfis | octemp
        | [gs]front | [gs]tempsup | centins | soc(?:middle|sup) | intermprim | midtemp | gyrus | sulcus | lobule | pole$
        | thalam | caudate | putamen | pallid | amygdala | accumbens | ventraldc | striatum | claustrum
        | subiculum | dentate | fimbria | nigra | nucleus | geniculate | pulvinar | choroidplexus
        | cerebel | (?:left|right)vessel | latvent | ventricle | forebrain | fasciculus | peduncle
        | capsule | coronaradiata | corticospinal | brodmann | exvivo
        | ^(?:[lr]h?|left|right)(?:thal|caud|put|pal|hippo|hipp|hip|amyg|amy|accumb|nacc)(?:vol|volume)?$
        | ^(?:thal|caud|put|pal|hippo|hipp|amyg|accumb|nacc)(?:[lr]h?|left|right)$";
    MIDLINE = "(?:3rd|4th|5th|third|fourth|fifth)vent | brainstem | midbrain | medulla | ^pons | vermi[sa]
        | callos | ^cc(?:mid)?(?:anterior|posterior|central) | chiasm | fornix | raphe
        | ^(?:[bgs]cc|fx)$";
    /// The numbered parcels of an atlas.
    NUMBERED = "(?:^|[0-9]|[lr]h|left|right|^[lr])(?:roi|region|parcel|label|node|area|ba|ic)[0-9]
        | networks[lr]h | ^(?:schaefer|aal|glasser|gordon|yeo) | ^[lr].+roi(?:$|thick|area|vol)";
    TOTAL = "brainseg | supratentorial | totalgr[ae]y | subcortgr[ae]y | maskvol | meanthick | surfarea$
        | ^(?:[lr]h?|left|right)?(?:cerebral|cortical)?(?:cortex|(?:white|gr[ae]y)matter)(?:vol|volume)?$
        | ^(?:[lr]h?|left|right)(?:thickness|area|volume)$ | wholebrain | brainvol | hemisphere
        | ^(?:n?wbv|tbv|bpf|asf|[gw]mv?|ventricles)$ | hyp(?:o|er)intens | ^wmh | ventriclechoroid";
}

// These match one word of a name.
patterns! {
    SIDE = "^(?: [lr]h? | left | right )$";
    SUMMARY = "^(?: total | tot | global | whole | overall | mean | avg | average | sum | composite )$";
    /// Clinical and technical measures, and words that make an anatomical name into one.
    OTHER_MEASURE = "score | ^scale | ^test | battery | rating | assessment | questionnaire | sclerosis
        | atrophy | asymmetry | laterality | ^ratio$ | ^index$ | lesion | epilepsy | orientation | grade
        | ^(?:mmse|moca|cdr|cdrsb|adas|ados|updrs|edss|panss|ravlt|hamd|madrs|apoe|bdi|faq|gds)[0-9a-z]{0,5}$
        | ^(?:[fvp]|fs)?iq$ | ^educ | educat | ^(?:ses|bmi|height|weight|age|years?|months?|days?)$ | ^hand
        | duration | onset | ^dose$ | ^date | ^delay$ | ^visit | ^session | ^grip | ^(?:abeta|p?tau)[0-9]*$
        | holes | euler | quality | motion | ^(?:qc|iqr|snr|cnr|fd|meanfd)$ | brainage";
    /// Words that only qualify an anatomical name.
    QUALIFIER = "^(?: [0-9]+ | vol | volume | thickness | thick | thickavg | area | lobe | cortex | ctx | mm3?
        | ml | superior | middle | inferior | anterior | posterior | medial | lateral | bilateral )$";
}

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// How well the text matches, 0 being best.
    pub fn rank(&self, text: &str) -> Option<usize> {
        Some(self.0.captures(text)?.iter().skip(1).position(|group| group.is_some()).unwrap_or(0))
    }
}

/// A name's runs of letters and digits, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let name: String = name.nfkc().flat_map(char::to_lowercase).collect();
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

/// Makes a word of a side that is joined to a name, where the other side is there too: `lTha` and
/// `rTha` become `l tha` and `r tha`.
pub fn part_sides(names: Vec<&mut Vec<String>>) {
    const PAIRS: [[&str; 2]; 3] = [["left", "right"], ["lh", "rh"], ["l", "r"]];
    let known: HashSet<String> = names.iter().map(|words| words.concat()).collect();
    for words in names.into_iter().filter(|words| !words.iter().any(|word| SIDE.matches(word))) {
        let name = words.concat();
        let has_twin = |[side, other]: &[&str; 2]| {
            let is_joined = words.first().is_some_and(|word| word.starts_with(side));
            is_joined && known.contains(&format!("{other}{}", &name[side.len()..]))
        };
        if let Some([side, _]) =
            PAIRS.into_iter().flat_map(|[l, r]| [[l, r], [r, l]]).find(has_twin)
        {
            words[0].drain(..side.len());
            words.insert(0, side.to_owned());
        }
    }
}

/// Whether a name, as letters and digits, is that of a part of the brain.
pub fn is_region(key: &str) -> bool {
    ANATOMY.matches(key) || MIDLINE.matches(key) || NUMBERED.matches(key)
}
