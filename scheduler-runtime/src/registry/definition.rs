use smol_str::SmolStr;

use crate::model::JobData;

/// An entry of a file's `beans`.
#[derive(Clone, Debug, PartialEq)]
pub struct BeanDefinition {
    /// What `targetObject` and `{ ref: name }` call it.
    pub name: SmolStr,
    /// A type marked `#[component(config)]`.
    pub class: SmolStr,
    /// What the type is deserialized from. `{"ref": name}` stands for another bean.
    pub properties: JobData,
}
