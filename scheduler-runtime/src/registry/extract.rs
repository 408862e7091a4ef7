//! The parameters that a target may take.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::bean::BeanType;
use super::lenient::UnknownKeys;
use super::wiring::bind;
use super::{Bean, Beans};
use crate::model::{JobData, Target};
use crate::{JobContext, Result};

/// A run's job data (the job's, under the trigger's) as a `T`.
///
/// `olderThanDays` fills the field `older_than_days`, and text is read as its field's type. Keys that `T` has no field
/// for are ignored. If the data does not fit, the run fails with an error that names the key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Data<T>(pub T);

impl<T> Deref for Data<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Data<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A type that a target may take as a parameter.
#[diagnostic::on_unimplemented(
    message = "a job cannot take `{Self}` as a parameter",
    label = "the scheduler cannot supply this",
    note = "a job takes `JobContext`, `Data<T>` where `T: Deserialize`, and `Bean<T>` for a shared value"
)]
pub trait FromContext: Sized {
    /// What can be checked before any run.
    #[doc(hidden)]
    const NEED: Need = Need::Nothing;

    /// The value for one run. `parameter` is the parameter's name, where it has one.
    ///
    /// # Errors
    ///
    /// An error fails the run before the target is called.
    fn from_context(context: &JobContext, parameter: Option<&str>) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl FromContext for JobContext {
    fn from_context(context: &JobContext, _: Option<&str>) -> Result<Self> {
        Ok(context.clone())
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned> FromContext for Data<T> {
    const NEED: Need = Need::data::<T>();

    fn from_context(context: &JobContext, _: Option<&str>) -> Result<Self> {
        read_data(context.data(), context.beans()).map(Self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized + Send + Sync + 'static> FromContext for Bean<T> {
    const NEED: Need = Need::Bean(BeanType::of::<T>(), None);

    fn from_context(context: &JobContext, parameter: Option<&str>) -> Result<Self> {
        context.beans().for_parameter(parameter)
    }
}

fn read_data<T: DeserializeOwned>(data: JobData, beans: &Beans) -> Result<T> {
    bind(data, beans, UnknownKeys::Ignore).map_err(|error| error.context("job data").with_field("jobData"))
}

/// What a target needs in order to run.
#[derive(Clone, Copy)]
pub enum Need {
    /// Only the run itself.
    Nothing,
    /// A bean of this type to call the method on.
    Receiver(BeanType),
    /// A bean of this type, for the parameter of this name.
    Bean(BeanType, Option<&'static str>),
    /// Job data that this function accepts.
    Data(fn(JobData, &Beans) -> Result<()>),
}

impl Need {
    /// The need of a parameter.
    pub const fn parameter<P: FromContext>(name: Option<&'static str>) -> Self {
        match P::NEED {
            Self::Bean(kind, _) => Self::Bean(kind, name),
            need => need,
        }
    }

    /// The need of `&self`.
    pub const fn receiver<T: Send + Sync + 'static>() -> Self {
        Self::Receiver(BeanType::of::<T>())
    }

    /// The need of a type that is read from the job data.
    pub const fn data<T: DeserializeOwned>() -> Self {
        Self::Data(|data, beans| read_data::<T>(data, beans).map(drop))
    }
}

/// The value of one parameter.
pub fn extract<P: FromContext>(context: &JobContext, parameter: Option<&str>) -> Result<P, String> {
    P::from_context(context, parameter).map_err(|error| error.to_string())
}

/// A fresh value of a `Job` class.
pub fn job_value<J: DeserializeOwned>(context: &JobContext) -> Result<J, String> {
    extract(context, None).map(|Data(job)| job)
}

/// The bean that a method runs on: the job's `targetObject`, else the only one of its type.
pub fn receiver<T: Send + Sync + 'static>(context: &JobContext) -> Result<Arc<T>, String> {
    let bean = match context.target() {
        Target::Method(method) => context.beans().named(&method.object),
        _ => context.beans().get(),
    };
    bean.map(Bean::into_arc).map_err(|error| error.to_string())
}
