//! `#[procedure]`.

mod function;
mod options;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Error, Result};

use self::function::{Function, Parameter};
use self::options::Options;
use crate::shape::local;

pub fn expand(options: TokenStream, function: &Function) -> TokenStream {
    procedure(options, function).unwrap_or_else(Error::into_compile_error)
}

fn procedure(options: TokenStream, function: &Function) -> Result<TokenStream> {
    let Function { attributes, visibility, generics, task, body, .. } = function;
    let options = syn::parse2::<Options>(options)?;
    let (name, items) = (function.type_name(), options.items());
    let (parameters, arguments, clause) = generics.split_for_impl();
    let is = |attribute: &Attribute, name| attribute.path().is_ident(name);
    let (of_type, of_body): (Vec<_>, Vec<_>) =
        attributes.iter().partition(|attribute| is(attribute, "doc") || is(attribute, "derive"));
    // On the CPU, inlining keeps the task's state in registers. The scheduler calls `run` from one place.
    let inline =
        (!of_body.iter().any(|attribute| is(attribute, "inline"))).then(|| quote!(#[inline(always)]));

    let marker = || {
        let types: Vec<_> = generics.type_params().map(|parameter| &parameter.ident).collect();
        let fields = (!types.is_empty()).then(|| quote!((#(::core::marker::PhantomData<#types>),*)));
        quote!(#visibility struct #name #generics #fields #clause;)
    };
    let (carried, item) = match (options.each(), function.payload.split_last()) {
        (None, _) => (&function.payload[..], None),
        (Some(iterator), Some((item, shared))) => (shared, Some((iterator, item))),
        (Some(iterator), None) => {
            return Err(Error::new_spanned(
                iterator,
                "`each` needs a parameter for the item, before the task",
            ));
        }
    };
    let (declaration, mut pattern, mut payload) = match carried {
        [] => (marker(), quote!(()), quote!(())),
        [Parameter { attributes, pattern, ty }] => (marker(), quote!(#(#attributes)* #pattern), quote!(#ty)),
        several => {
            let names = several.iter().map(Parameter::name).collect::<Result<Vec<_>>>()?;
            let (patterns, types) =
                (several.iter().map(|each| &each.pattern), several.iter().map(|each| &each.ty));
            let declaration = quote! {
                #[derive(Clone, Copy, ::swingletree::Payload)]
                #visibility struct #name #generics #clause {
                    #(#[allow(missing_docs)] #visibility #names: #types),*
                }
            };
            (declaration, quote!(Self { #(#patterns),* }), quote!(Self))
        }
    };
    let mut body = quote!(#body);
    if let Some((iterator, Parameter { pattern: item, ty, .. })) = item {
        let each = local("each");
        body = quote!({
            let ::core::option::Option::Some((#pattern, #item)): ::core::option::Option<(_, #ty)> = #each.first()
                else { return };
            #body
        });
        (pattern, payload) = (quote!(#each), quote!(::swingletree::Each<#payload, #iterator>));
    }
    let Parameter { attributes: of_task, pattern: task, ty: task_type } = task;
    Ok(quote! {
        #(#of_type)*
        #declaration

        impl #parameters ::swingletree::Procedure for #name #arguments #clause {
            type Payload = #payload;
            #items

            #inline
            #(#of_body)*
            fn run(#pattern: Self::Payload, #(#of_task)* #task: #task_type) #body
        }
    })
}
