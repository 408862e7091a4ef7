//! What the program offers to the scheduler: targets, the beans that they use, and annotations.

mod annotation;
mod definition;

pub use annotation::{Annotation, annotations};
pub use definition::BeanDefinition;
